! For two ranks, with -cpp and one of -DMPIF_H, -DUSE_MPI and -DUSE_MPI_F08. basics.c makes the same calls.
#ifdef USE_MPI_F08
#define HANDLE(kind) type(kind)
#else
#define HANDLE(kind) integer
#endif

module steps
#if defined(USE_MPI_F08)
  use mpi_f08
#elif defined(USE_MPI)
  use mpi
#endif
  implicit none
#ifdef MPIF_H
  include 'mpif.h'
#endif
  integer :: rank, error, sent(100), got(100)
contains
  subroutine ping
    integer :: i
    do i = 1, 3
      if (rank == 0) call MPI_Send(sent, 10 * i, MPI_INTEGER, 1, 7, MPI_COMM_WORLD, error)
      if (rank == 1) call MPI_Recv(got, 100, MPI_INTEGER, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &
                                   MPI_STATUS_IGNORE, error)
    end do
  end subroutine

  subroutine halo
    HANDLE(MPI_Request) :: requests(3)
    call MPI_Irecv(got, 50, MPI_INTEGER, 1 - rank, 1, MPI_COMM_WORLD, requests(1), error)
    call MPI_Irecv(got(51:), 50, MPI_INTEGER, 1 - rank, 2, MPI_COMM_WORLD, requests(2), error)
    call MPI_Isend(sent, 5, MPI_INTEGER, 1 - rank, 2, MPI_COMM_WORLD, requests(3), error)
    call MPI_Send(sent, 6, MPI_INTEGER, 1 - rank, 1, MPI_COMM_WORLD, error)
    call MPI_Waitall(3, requests, MPI_STATUSES_IGNORE, error)
  end subroutine

  subroutine together
    HANDLE(MPI_Request) :: request
    call MPI_Bcast(sent, 8, MPI_INTEGER, 1, MPI_COMM_WORLD, error)
    call MPI_Allreduce(MPI_IN_PLACE, sent, 3, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
    call MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, got, 2, MPI_INTEGER, MPI_COMM_WORLD, error)
    call MPI_Ibarrier(MPI_COMM_WORLD, request, error)
    call MPI_Wait(request, MPI_STATUS_IGNORE, error)
  end subroutine

  subroutine reversed
    HANDLE(MPI_Comm) :: other
    call MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, other, error)
    if (rank == 0) call MPI_Ssend(sent, 1, MPI_INTEGER, 0, 7, other, error)
    if (rank == 1) call MPI_Recv(got, 1, MPI_INTEGER, 1, 7, other, MPI_STATUS_IGNORE, error)
    call MPI_Comm_free(other, error)
  end subroutine

  subroutine remote
    HANDLE(MPI_Win) :: window
    integer(MPI_ADDRESS_KIND), parameter :: bytes = 400, start = 0
    call MPI_Win_create(got, bytes, 4, MPI_INFO_NULL, MPI_COMM_WORLD, window, error)
    call MPI_Win_fence(0, window, error)
    if (rank == 0) call MPI_Put(sent, 9, MPI_INTEGER, 1, start, 9, MPI_INTEGER, window, error)
    if (rank == 1) call MPI_Get(sent, 4, MPI_INTEGER, 0, start, 4, MPI_INTEGER, window, error)
    call MPI_Win_fence(0, window, error)
    call MPI_Win_free(window, error)
  end subroutine

  subroutine stored
    HANDLE(MPI_File) :: file
    integer(MPI_OFFSET_KIND), parameter :: share = 80, near_end = 100
    call MPI_File_open(MPI_COMM_WORLD, 'data', MPI_MODE_CREATE + MPI_MODE_RDWR, MPI_INFO_NULL, file, error)
    call MPI_File_write_at_all(file, share * rank, sent, 20, MPI_INTEGER, MPI_STATUS_IGNORE, error)
    call MPI_File_sync(file, error)
    call MPI_Barrier(MPI_COMM_WORLD, error)
    call MPI_File_read_at(file, near_end, got, 100, MPI_INTEGER, MPI_STATUS_IGNORE, error)
    call MPI_File_close(file, error)
  end subroutine
end module

program basics
  use steps
  implicit none
  integer :: i, provided
  call MPI_Init_thread(MPI_THREAD_SINGLE, provided, error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  sent = [(i, i = 1, 100)]
  call ping
  call halo
  call together
  call reversed
  call remote
  call stored
  if (rank == 1) print '(i0)', got(1)
  call MPI_Finalize(error)
end program

subroutine add_up(total)
  integer(8) :: total
  integer :: i
  !$omp parallel do num_threads(3) schedule(dynamic) reduction(+:total)
  do i = 1, 100
    total = total + i
  end do
end subroutine

program sums
  use omp_lib
  integer(8) :: total = 0
  integer(omp_lock_kind) :: lock
  integer :: round
  call omp_init_lock(lock)
  do round = 1, 7
    call add_up(total)
    call omp_set_lock(lock)
    call omp_unset_lock(lock)
  end do
  print *, total
end program

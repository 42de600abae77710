! wavelens's API for Fortran 2008: see wavelens.h for what each call does. Compile this file with the program.
! There is nothing to link, and outside `wavelens record` every call does nothing. Names lose trailing blanks.
module wavelens
  use, intrinsic :: iso_c_binding, only: c_char, c_double, c_f_pointer, c_f_procpointer, c_float, c_funptr, &
                                         c_int, c_int32_t, c_int64_t, c_intptr_t, c_null_ptr, c_size_t
  implicit none
  private
  public :: wavelens_is_active, wavelens_region_begin, wavelens_region_end, wavelens_mark, wavelens_counter, &
            wavelens_thread_name, wavelens_pause, wavelens_resume, wavelens_progress, &
            wavelens_latency_begin, wavelens_latency_end

  integer, parameter, public :: wavelens_api_version = 2
  integer(c_int), parameter :: api_key = int(z'574C0001', c_int), progress_key = int(z'574C0002', c_int)

  type, bind(c) :: api_table
    type(c_funptr) :: region_begin, region_end, mark, counter, thread_name, pause, resume
  end type

  ! 0 until it has asked, 1 if there is no table, or the table's address. Threads that race store the same word.
  integer(c_intptr_t), save :: answer = 0, progress_answer = 0

  interface
    function confstr(key, buffer, size) bind(c, name='confstr')
      import :: c_int, c_intptr_t, c_size_t
      integer(c_int), value :: key
      integer(c_intptr_t), intent(inout) :: buffer(*)
      integer(c_size_t), value :: size
      integer(c_size_t) :: confstr
    end function
  end interface

  abstract interface
    subroutine plain_call() bind(c)
    end subroutine

    subroutine named_call(name, size) bind(c)
      import :: c_char, c_size_t
      character(kind=c_char), intent(in) :: name(*)
      integer(c_size_t), value :: size
    end subroutine

    subroutine counter_call(name, size, number) bind(c)
      import :: c_char, c_double, c_size_t
      character(kind=c_char), intent(in) :: name(*)
      integer(c_size_t), value :: size
      real(c_double), value :: number
    end subroutine
  end interface

  interface wavelens_counter
    module procedure counter_double, counter_float, counter_int32, counter_int64
  end interface

contains

  recursive integer(c_intptr_t) function ask(key)
    integer(c_int), intent(in) :: key
    integer(c_intptr_t) :: buffer(2)
    buffer = 1
    if (confstr(key, buffer, int(size(buffer) * storage_size(buffer) / 8, c_size_t)) == 0) buffer = 1
    ask = buffer(1)
  end function

  recursive logical function wavelens_is_active()
    if (answer == 0) answer = ask(api_key)
    wavelens_is_active = answer /= 1
  end function

  recursive function table()
    type(api_table) :: table
    type(api_table), pointer :: found
    call c_f_pointer(transfer(answer, c_null_ptr), found)
    table = found
  end function

  recursive subroutine call_plain(address)
    type(c_funptr), intent(in) :: address
    procedure(plain_call), pointer :: routine
    call c_f_procpointer(address, routine)
    call routine()
  end subroutine

  recursive subroutine call_named(address, name)
    type(c_funptr), intent(in) :: address
    character(*), intent(in) :: name
    procedure(named_call), pointer :: routine
    call c_f_procpointer(address, routine)
    call routine(name, len_trim(name, c_size_t))
  end subroutine

  recursive subroutine call_progress(entry, name)
    integer, intent(in) :: entry
    character(*), intent(in) :: name
    type(c_funptr), pointer :: entries(:)
    if (progress_answer == 0) progress_answer = ask(progress_key)
    if (progress_answer == 1) return
    call c_f_pointer(transfer(progress_answer, c_null_ptr), entries, [3])
    call call_named(entries(entry), name)
  end subroutine

  recursive subroutine wavelens_progress(name)
    character(*), intent(in) :: name
    call call_progress(1, name)
  end subroutine

  recursive subroutine wavelens_latency_begin(name)
    character(*), intent(in) :: name
    call call_progress(2, name)
  end subroutine

  recursive subroutine wavelens_latency_end(name)
    character(*), intent(in) :: name
    call call_progress(3, name)
  end subroutine

  recursive subroutine wavelens_region_begin(name)
    character(*), intent(in) :: name
    type(api_table) :: api
    if (.not. wavelens_is_active()) return
    api = table()
    call call_named(api%region_begin, name)
  end subroutine

  recursive subroutine wavelens_region_end()
    type(api_table) :: api
    if (.not. wavelens_is_active()) return
    api = table()
    call call_plain(api%region_end)
  end subroutine

  recursive subroutine wavelens_mark(name)
    character(*), intent(in) :: name
    type(api_table) :: api
    if (.not. wavelens_is_active()) return
    api = table()
    call call_named(api%mark, name)
  end subroutine

  recursive subroutine wavelens_thread_name(name)
    character(*), intent(in) :: name
    type(api_table) :: api
    if (.not. wavelens_is_active()) return
    api = table()
    call call_named(api%thread_name, name)
  end subroutine

  recursive subroutine wavelens_pause()
    type(api_table) :: api
    if (.not. wavelens_is_active()) return
    api = table()
    call call_plain(api%pause)
  end subroutine

  recursive subroutine wavelens_resume()
    type(api_table) :: api
    if (.not. wavelens_is_active()) return
    api = table()
    call call_plain(api%resume)
  end subroutine

  recursive subroutine counter_double(name, number)
    character(*), intent(in) :: name
    real(c_double), intent(in) :: number
    type(api_table) :: api
    procedure(counter_call), pointer :: routine
    if (.not. wavelens_is_active()) return
    api = table()
    call c_f_procpointer(api%counter, routine)
    call routine(name, len_trim(name, c_size_t), number)
  end subroutine

  recursive subroutine counter_float(name, number)
    character(*), intent(in) :: name
    real(c_float), intent(in) :: number
    call counter_double(name, real(number, c_double))
  end subroutine

  recursive subroutine counter_int32(name, number)
    character(*), intent(in) :: name
    integer(c_int32_t), intent(in) :: number
    call counter_double(name, real(number, c_double))
  end subroutine

  recursive subroutine counter_int64(name, number)
    character(*), intent(in) :: name
    integer(c_int64_t), intent(in) :: number
    call counter_double(name, real(number, c_double))
  end subroutine

end module

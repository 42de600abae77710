module physics
  implicit none
  real(8), volatile :: total = 0
contains
  subroutine advance(steps)
    integer, intent(in) :: steps
    integer :: i
    do i = 1, steps
      total = total * 0.5d0 + i
    end do
  end subroutine
end module

subroutine legacy_step(steps)
  use physics
  integer, intent(in) :: steps
  call advance(steps)
  total = total + 1
end subroutine

program solver
  real :: now
  now = 0
  do while (now < 0.12)
    call legacy_step(100000)
    call cpu_time(now)
  end do
end program

! Half of each step is inside its latency point.
program steps
  use wavelens
  implicit none
  integer(8) :: start, now, rate
  real(8), volatile :: x = 1
  call system_clock(start, rate)
  do
    call wavelens_latency_begin('solve  ')
    call advance()
    call wavelens_latency_end('solve')
    call advance()
    call wavelens_progress('step')
    call system_clock(now)
    if (now - start > rate) exit
  end do
contains
  subroutine advance()
    integer :: i
    do i = 1, 100000
      x = sqrt(x + 1)
    end do
  end subroutine
end program

! Uses the Fortran API.
program annotated
  use wavelens
  implicit none
  character(len=20) :: name
  integer :: step

  call wavelens_thread_name('driver')
  call wavelens_region_begin('outer')
  do step = 0, 2
    write (name, '(a, i0)') 'step ', step
    call wavelens_region_begin(name)
    call wavelens_counter('progress', step + 0.5)
    call wavelens_region_end()
  end do
  call wavelens_pause()
  call wavelens_mark('hidden')
  call wavelens_resume()
  call wavelens_mark('done')
  call wavelens_region_end()
end program

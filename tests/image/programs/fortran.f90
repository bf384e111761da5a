! Keeps the rank in a module, a common block, a saved variable and unit 10, and prints them all.
module kept
  use, intrinsic :: iso_c_binding
  implicit none
  integer :: in_module = -1
  ! MPI_COMM_WORLD in the standard's binary interface.
  integer(c_intptr_t), parameter :: world = int(z'101', c_intptr_t)

  interface
    integer(c_int) function init(argc, argv) bind(C, name='MPI_Init')
      import
      type(c_ptr), value :: argc, argv
    end function
    integer(c_int) function comm_rank(comm, rank) bind(C, name='MPI_Comm_rank')
      import
      integer(c_intptr_t), value :: comm
      integer(c_int) :: rank
    end function
    integer(c_int) function barrier(comm) bind(C, name='MPI_Barrier')
      import
      integer(c_intptr_t), value :: comm
    end function
    integer(c_int) function finalize() bind(C, name='MPI_Finalize')
      import
    end function
  end interface
contains
  integer function exchange(new)
    integer, intent(in) :: new
    integer, save :: old = -1
    exchange = old
    old = new
  end function
end module

program fortran
  use kept
  implicit none
  integer :: rank, in_common, in_file
  character(32) :: name
  common /block/ in_common

  if (init(c_null_ptr, c_null_ptr) /= 0) error stop
  if (comm_rank(world, rank) /= 0) error stop
  in_module = rank
  in_common = rank
  if (exchange(rank) /= -1) error stop
  write (name, '(a, i0)') 'unit.', rank
  open (10, file=name)
  if (barrier(world) /= 0) error stop
  write (10, *) rank
  rewind (10)
  read (10, *) in_file
  call execute_command_line('test -f '//name)
  print '(4(i0, :, 1x))', in_module, in_common, exchange(0), in_file
  if (finalize() /= 0) error stop
end program

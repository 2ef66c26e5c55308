! Each PE puts the square of its number into an array on PE 0.
!
!   oshfort squares.f90 -o squares && oshrun -np 4 ./squares
program squares
  use, intrinsic :: iso_c_binding
  implicit none

  interface
    subroutine shmem_init() bind(C)
    end subroutine
    subroutine shmem_finalize() bind(C)
    end subroutine
    subroutine shmem_barrier_all() bind(C)
    end subroutine
    integer(c_int) function shmem_my_pe() bind(C)
      import
    end function
    integer(c_int) function shmem_n_pes() bind(C)
      import
    end function
    type(c_ptr) function shmem_calloc(count, size) bind(C)
      import
      integer(c_size_t), value :: count, size
    end function
    subroutine shmem_int_p(dest, val, pe) bind(C)
      import
      integer(c_int) :: dest
      integer(c_int), value :: val, pe
    end subroutine
  end interface

  ! Volatile, since other PEs write it unseen by the compiler.
  integer(c_int), pointer, volatile :: array(:)
  integer(c_int) :: me, n

  call shmem_init()
  me = shmem_my_pe()
  n = shmem_n_pes()
  call c_f_pointer(shmem_calloc(int(n, c_size_t), c_sizeof(me)), array, [n])

  call shmem_int_p(array(me + 1), me * me, 0)
  call shmem_barrier_all()
  if (me == 0) print '(*(i0, :, 1x))', array
  call shmem_finalize()
end program

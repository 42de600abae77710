"""For two ranks. MPI is loaded late, and for mpi4py alone."""


def trade(world):
    for size in range(1, 4):
        if world.rank == 0:
            world.Send(bytearray(size), dest=1, tag=3)
        else:
            world.Recv(bytearray(8), source=0)


def agree(world):
    world.Barrier()


def chat(world):
    return world.send("hello", dest=1, tag=4) if world.rank == 0 else world.recv()


def main():
    from mpi4py import MPI

    trade(MPI.COMM_WORLD)
    for _ in range(2):
        MPI.COMM_WORLD.Barrier()
        agree(MPI.COMM_WORLD)
    if text := chat(MPI.COMM_WORLD):
        print(text)


main()

package dev.lockstep.testing;

/** What every backend promises. A backend's test implements this once for each rank count. */
public interface Contract
    extends CollectivesContract,
        GroupContract,
        GraphContract,
        StreamContract,
        ObjectContract,
        BufferContract,
        MappingContract,
        BadInputContract,
        FailureContract {}

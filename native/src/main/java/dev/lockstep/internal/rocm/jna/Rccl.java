package dev.lockstep.internal.rocm.jna;

import com.sun.jna.Library;
import com.sun.jna.Structure;
import dev.lockstep.internal.gpu.api.NcclApi;

/** The functions of {@code rccl.h} that Lockstep calls. Those for windows came with 2.27. */
public interface Rccl extends Library {
  int ncclInvalidUsage = 5;
  int NCCL_WIN_COLL_SYMMETRIC = 1;

  /** It is passed by value. */
  @Structure.FieldOrder("internal")
  final class ncclUniqueId extends Structure implements Structure.ByValue {
    public byte[] internal = new byte[NcclApi.UNIQUE_ID_BYTES];
  }

  /** As of 2.27. RCCL reads as much of it as both know. */
  @Structure.FieldOrder({
    "size",
    "magic",
    "version",
    "blocking",
    "cgaClusterSize",
    "minCTAs",
    "maxCTAs",
    "netName",
    "splitShare",
    "trafficClass",
    "commName",
    "collnetEnable",
    "CTAPolicy",
    "shrinkShare",
    "nvlsCTAs"
  })
  final class ncclConfig_t extends Structure {
    public long size;
    public int magic;
    public int version;
    public int blocking;
    public int cgaClusterSize;
    public int minCTAs;
    public int maxCTAs;
    public long netName;
    public int splitShare;
    public int trafficClass;
    public long commName;
    public int collnetEnable;
    public int CTAPolicy;
    public int shrinkShare;
    public int nvlsCTAs;
  }

  String ncclGetErrorString(int result);

  String ncclGetLastError(long comm);

  int ncclGetVersion(int[] version);

  int ncclGetUniqueId(byte[] id);

  int ncclCommInitRankConfig(long[] comm, int size, ncclUniqueId id, int rank, ncclConfig_t config);

  int ncclCommSplit(long comm, int color, int key, long result, ncclConfig_t config);

  int ncclCommGetAsyncError(long comm, int[] error);

  int ncclCommWindowRegister(long comm, long address, long bytes, long result, int flags);

  int ncclCommAbort(long comm);

  int ncclAllReduce(long input, long output, long count, int type, int op, long comm, long stream);

  int ncclBroadcast(
      long input, long output, long count, int type, int root, long comm, long stream);

  int ncclReduce(
      long input, long output, long count, int type, int op, int root, long comm, long stream);

  int ncclAllGather(long input, long output, long count, int type, long comm, long stream);

  int ncclReduceScatter(
      long input, long output, long count, int type, int op, long comm, long stream);

  int ncclSend(long input, long count, int type, int peer, long comm, long stream);

  int ncclRecv(long output, long count, int type, int peer, long comm, long stream);

  int ncclGroupStart();

  int ncclGroupEnd();

  int ncclMemAlloc(long[] address, long bytes);

  int ncclMemFree(long address);

  int ncclCommWindowDeregister(long comm, long window);
}

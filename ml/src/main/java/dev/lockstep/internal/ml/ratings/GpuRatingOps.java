package dev.lockstep.internal.ml.ratings;

import dev.lockstep.BlockSink;
import dev.lockstep.Device;
import dev.lockstep.DeviceBuffer;
import dev.lockstep.DeviceView;
import dev.lockstep.ElementType;
import dev.lockstep.Kernel;
import dev.lockstep.Work;
import dev.lockstep.internal.ml.factors.IdTable;
import dev.lockstep.internal.ml.ops.gpu.KernelSources;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The steps on a GPU, with the kernels of {@code ratings.cu}. */
final class GpuRatingOps implements RatingOps {
  private static final String SOURCE = KernelSources.read(GpuRatingOps.class, "ratings.cu");
  private static final String COUNT = "countIds<0>";
  private static final String FIND = "findRows<0>";
  private static final String IN_TILES = "numberInTiles<0>";
  private static final String IN_LISTS = "numberInLists<0>";
  private static final String MOVE = "moveRatings<0>";
  private static final int TILE = 1024;

  /** The tables of both sides then fit into a GPU's cache. */
  static final int MAX_SLOTS = 1 << 20;

  /** A table is emptied after this many ratings, so that no count overflows into its id. */
  private static final int MAX_COUNTED = 1 << 30;

  private final Device device;
  private final int slots;
  private final Map<Integer, DeviceBuffer> ids = new HashMap<>();

  GpuRatingOps(Device device, long workspaceBytes) {
    this.device = device;
    this.slots = (int) Long.highestOneBit(Math.max(4, Math.min(MAX_SLOTS, workspaceBytes / 16)));
  }

  static void precompile(BlockSink sink) {
    Stream.of(COUNT, FIND, IN_TILES, IN_LISTS, MOVE).forEach(name -> sink.precompile(SOURCE, name));
  }

  @Override
  public void count(List<DeviceView> blocks, List<IdTable> tables, Runnable grown) {
    Iterator<DeviceView> pieces = RatingLoader.pieces(blocks, slots / 4).iterator();
    while (pieces.hasNext()) {
      long[] counted = countSome(pieces, tables.size());
      for (int at = 0; at < counted.length; at++) {
        if (counted[at] != 0) {
          tables.get(at / slots).add(IdTable.idOf(counted[at]), (int) counted[at]);
        }
      }
      grown.run();
    }
  }

  /** Counts until a table is half full, and returns the slots of all sides. */
  private long[] countSome(Iterator<DeviceView> pieces, int sides) {
    Kernel kernel = device.compile(SOURCE, COUNT);
    try (DeviceBuffer tables = device.allocate(ElementType.INT64, (long) sides * slots);
        DeviceBuffer used = device.allocate(ElementType.INT32, sides)) {
      // The ids are at most this many. Asking the device for their number has to wait for it.
      int mostIds = 0;
      for (int counted = 0; pieces.hasNext() && mostIds <= slots / 2 && counted < MAX_COUNTED; ) {
        DeviceView piece = pieces.next();
        int count = RatingLoader.count(piece);
        Work unused =
            kernel.threads((long) sides * count).launch(piece, count, tables, slots, used);
        counted += count;
        mostIds += count;
        if (mostIds > slots / 2) {
          mostIds = Arrays.stream(used.toIntArray()).max().orElseThrow();
        }
      }
      return tables.toLongArray();
    }
  }

  @Override
  public void findRows(DeviceView ratings, Side side) {
    int count = RatingLoader.count(ratings);
    if (count > 0) {
      DeviceBuffer sorted = ids.computeIfAbsent(side.word(), word -> device.upload(side.ids()));
      Work unused =
          device
              .compile(SOURCE, FIND)
              .threads(count)
              .launch(ratings, count, side.word(), sorted, side.ids().length);
    }
  }

  @Override
  public int[] sortByRank(DeviceView ratings, Side side, DeviceView sorted) {
    int count = RatingLoader.count(ratings);
    if (count == 0) {
      return new int[side.ranks()];
    }
    try (DeviceBuffer firstRows = device.upload(side.firstRows());
        DeviceBuffer next = device.allocate(ElementType.INT32, side.ranks());
        DeviceBuffer places = device.allocate(ElementType.INT64, count)) {
      number(ratings, side, firstRows, side.ranks(), 0, next, places);
      int[] counts = next.toIntArray();
      try (DeviceBuffer starts = device.upload(OwnRatings.startsOf(counts))) {
        Work unused =
            device
                .compile(SOURCE, MOVE)
                .threads(count)
                .launch(ratings, count, side.word(), places, true, starts, sorted);
      }
      return counts;
    }
  }

  @Override
  public void place(
      DeviceView ratings, Side side, int firstRow, DeviceView next, DeviceView entries) {
    int count = RatingLoader.count(ratings);
    if (count > 0) {
      // The kernels read neither first rows nor starts here, so any buffer stands for those.
      try (DeviceBuffer places = device.allocate(ElementType.INT64, count)) {
        number(ratings, side, next, 0, firstRow, next, places);
        Work unused =
            device
                .compile(SOURCE, MOVE)
                .threads(count)
                .launch(ratings, count, side.word(), places, false, next, entries);
      }
    }
  }

  /** Writes each rating's list, as {@code numberInTiles} defines it, and its number there. */
  private void number(
      DeviceView ratings,
      Side side,
      DeviceView firstRows,
      int ranks,
      int firstRow,
      DeviceView next,
      DeviceView places) {
    int count = RatingLoader.count(ratings);
    Work unusedTiles =
        device
            .compile(SOURCE, IN_TILES)
            .block(TILE, 1, 1)
            .threads(count)
            .launch(ratings, count, side.word(), firstRows, ranks, firstRow, places);
    Work unused =
        device
            .compile(SOURCE, IN_LISTS)
            .block(TILE, 1, 1)
            .grid(1, 1, 1)
            .launch(places, count, next);
  }

  @Override
  public void close() {
    ids.values().forEach(DeviceBuffer::close);
  }
}

package dev.lockstep.internal.ml.data;

import dev.lockstep.Shard;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The tiles that one rank holds. Not thread safe. */
public final class RankTiles {
  private final Shard shard;
  private final int features;
  private final TileSizes sizes;
  private @Nullable List<Tile> onlyBatch;

  /**
   * The consecutive rows of one partition that this rank holds.
   *
   * @param first how many of the partition's rows come before them
   */
  public record Segment(int partition, long first, long rows) {}

  /** {@code sizes} are those of all ranks' tiles. */
  public RankTiles(Shard shard, int features, TileSizes sizes) {
    this.sizes = sizes;
    this.shard = shard;
    this.features = features;
  }

  /** Makes one pass, under the rules of {@link Shard#forEachBatch}. */
  public void forEachBatch(Consumer<List<Tile>> action) {
    shard.forEachBatch(
        blocks -> {
          List<Tile> batch = onlyBatch;
          if (batch == null) {
            batch = blocks.stream().map(block -> Tile.of(block, features)).toList();
            onlyBatch = shard.isStreamed() ? null : batch;
          }
          action.accept(batch);
        });
  }

  /** Returns its segments in order, given the number of rows in each whole partition. */
  public List<Segment> segments(long[] partitionRows) {
    Map<Integer, Long> held = new LinkedHashMap<>();
    forEachBatch(
        batch ->
            batch.forEach(
                tile -> held.merge(tile.block().partition(), (long) tile.rows(), Long::sum)));
    // A read waits for the device, so only a partition that is split over ranks is asked.
    Set<Integer> split = new HashSet<>();
    held.forEach(
        (partition, rows) -> {
          if (rows < partitionRows[partition]) {
            split.add(partition);
          }
        });
    Map<Integer, Long> firsts = new HashMap<>();
    if (!split.isEmpty()) {
      forEachBatch(
          batch -> {
            for (Tile tile : batch) {
              if (split.remove(tile.block().partition())) {
                firsts.put(tile.block().partition(), tile.readFirstRow());
              }
            }
          });
    }
    return held.entrySet().stream()
        .map(
            segment ->
                new Segment(
                    segment.getKey(),
                    firsts.getOrDefault(segment.getKey(), 0L),
                    segment.getValue()))
        .toList();
  }

  public long largestTileBytes() {
    return sizes.largestTile();
  }

  public int features() {
    return features;
  }

  public Shard shard() {
    return shard;
  }
}

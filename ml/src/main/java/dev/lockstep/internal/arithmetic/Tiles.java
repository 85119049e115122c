package dev.lockstep.internal.arithmetic;

import dev.lockstep.Shard;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A shard as tiles. Not thread safe. */
public final class Tiles {
  private final Shard shard;
  private final int features;
  private @Nullable List<Tile> onlyBatch;

  public Tiles(Shard shard, int features) {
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

  int features() {
    return features;
  }

  Shard shard() {
    return shard;
  }
}

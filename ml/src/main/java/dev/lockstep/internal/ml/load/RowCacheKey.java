package dev.lockstep.internal.ml.load;

import dev.lockstep.internal.spark.shim.mllib.CachedQuery;
import dev.lockstep.internal.spark.shim.mllib.Queries;
import java.util.Optional;

/**
 * What two fits must have in common to share their rows.
 *
 * @param owner what guarantees that the query's rows stay the same, for as long as it lasts
 * @param query compares equal only for the same query
 */
record RowCacheKey(Owner owner, Object query, RowSource.Layout layout) {
  sealed interface Owner permits FitScope, CachedRdd {}

  /** The blocks of a cached Dataset. */
  record CachedRdd(int id) implements Owner {}

  /** Returns nothing if this fit's rows must not be shared. */
  static Optional<RowCacheKey> of(RowSource source) {
    return FitScope.current()
        .map(scope -> new RowCacheKey(scope, source.plan(Queries::semantics), source.layout()))
        .or(
            () ->
                source
                    .plan(CachedQuery::of)
                    .map(
                        query ->
                            new RowCacheKey(new CachedRdd(query.rddId()), query, source.layout())));
  }
}

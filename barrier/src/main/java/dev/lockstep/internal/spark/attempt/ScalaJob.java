package dev.lockstep.internal.spark.attempt;

import dev.lockstep.Communicator;
import dev.lockstep.CtaPolicy;
import dev.lockstep.barrier.RankFunction;
import dev.lockstep.barrier.ScalaLockstepJob;
import dev.lockstep.internal.spark.shim.ContextShim;
import dev.lockstep.internal.spark.shim.ScalaBridge;
import java.lang.reflect.Array;
import java.util.List;
import org.apache.spark.rdd.RDD;
import scala.Function2;
import scala.reflect.ClassTag;
import scala.runtime.BoxedUnit;

/** A {@link JobSpec} behind the Scala API. */
public final class ScalaJob<T> extends ScalaLockstepJob<T> {
  private final JobSpec<T> job;

  public ScalaJob(JobSpec<T> job) {
    this.job = job;
  }

  @Override
  public ScalaLockstepJob<T> ranks(int count) {
    return new ScalaJob<>(job.withRanks(count));
  }

  @Override
  public ScalaLockstepJob<T> option(String key, String value) {
    return new ScalaJob<>(job.withOption(key, value));
  }

  @Override
  public ScalaLockstepJob<T> ctaPolicy(CtaPolicy policy) {
    return new ScalaJob<>(job.withCtaPolicy(policy));
  }

  @Override
  public <R> Object run(
      Function2<Communicator, scala.collection.Iterator<T>, R> function, ClassTag<R> tag) {
    List<R> results = job.run(adapt(function));
    Object array = tag.newArray(results.size());
    for (int rank = 0; rank < results.size(); rank++) {
      Array.set(array, rank, results.get(rank));
    }
    return array;
  }

  @Override
  public void foreach(Function2<Communicator, scala.collection.Iterator<T>, BoxedUnit> function) {
    job.run(adapt(function));
  }

  @Override
  public <R> RDD<R> mapPartitions(
      Function2<Communicator, scala.collection.Iterator<T>, scala.collection.Iterator<R>> function,
      ClassTag<R> tag) {
    RankFunction<T, scala.collection.Iterator<R>> adapted = adapt(function);
    return job.mapPartitions((comm, rows) -> ScalaBridge.toJava(adapted.call(comm, rows)), tag);
  }

  private <R> RankFunction<T, R> adapt(
      Function2<Communicator, scala.collection.Iterator<T>, R> function) {
    Function2<Communicator, scala.collection.Iterator<T>, R> clean =
        ContextShim.clean(job.input().context(), function);
    return (comm, rows) -> clean.apply(comm, ScalaBridge.toScala(rows));
  }
}

package dev.lockstep.internal.spark.job;

import dev.lockstep.internal.spark.placement.PlacementState;
import dev.lockstep.internal.spark.placement.RankSlot;
import dev.lockstep.internal.spark.rpc.DriverEndpoint;
import dev.lockstep.internal.spark.shim.ContextShim;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.spark.SparkContext;
import org.apache.spark.resource.ResourceProfile;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What all jobs of one application share on the driver. It must not refer to the context, which is
 * its weak key. Thread safe.
 */
public final class DriverServices {
  private static final Logger LOG = LoggerFactory.getLogger(DriverServices.class);
  private static final Map<SparkContext, DriverServices> ALL = new WeakHashMap<>();
  private static final JobObserver NO_OBSERVER = new JobObserver() {};

  private final TaskListener tasks = new TaskListener();
  private final PlacementState placement = new PlacementState();
  private final DriverEndpoint endpoint =
      new DriverEndpoint(tasks::hasOtherAttempt, update -> observer().metrics(update));

  /** By whether its tasks take a whole GPU. Spark never forgets a profile, so each is made once. */
  private final Map<Boolean, ResourceProfile> taskProfiles = new ConcurrentHashMap<>();

  private final AtomicBoolean loggedFirstJob = new AtomicBoolean();
  private volatile JobObserver observer = NO_OBSERVER;

  private DriverServices() {}

  /** Starts them, unless they are running. */
  public static synchronized DriverServices of(SparkContext context) {
    DriverServices services = ALL.get(context);
    if (services == null) {
      services = new DriverServices();
      services.endpoint.start(ContextShim.env(context));
      context.addSparkListener(services.tasks);
      ALL.put(context, services);
    }
    return services;
  }

  /** Returns the step that stops the observing. */
  public Runnable observe(JobObserver next) {
    observer = next;
    return () -> observer = NO_OBSERVER;
  }

  public DriverEndpoint endpoint() {
    return endpoint;
  }

  public PlacementState placement() {
    return placement;
  }

  public JobObserver observer() {
    return observer;
  }

  public TaskListener tasks() {
    return tasks;
  }

  Map<Boolean, ResourceProfile> taskProfiles() {
    return taskProfiles;
  }

  public void logFirstJob(String backend, List<RankSlot> slots) {
    if (!loggedFirstJob.getAndSet(true)) {
      LOG.info(
          "Lockstep's first job runs on the {} backend, with {} rank(s) on {} executor(s).",
          backend,
          slots.size(),
          slots.stream().map(RankSlot::executor).distinct().count());
    }
  }
}

/**
 * What jobs work with on the driver: the application's shared services, and the building of stages.
 */
package dev.lockstep.internal.spark.job;

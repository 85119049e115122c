/**
 * The entry points for a task: the executor's runtime, joining a stage's communicator, and leaving
 * it.
 */
package dev.lockstep.internal.bootstrap;

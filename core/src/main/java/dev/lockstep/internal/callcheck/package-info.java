/**
 * The check that all ranks make the same calls. Each rank logs the signatures of its calls, and
 * rank 0 compares the logs in the background.
 */
package dev.lockstep.internal.callcheck;

/** Jobs whose ranks run a Python function, in Spark's Python workers. */
package dev.lockstep.internal.spark.python;

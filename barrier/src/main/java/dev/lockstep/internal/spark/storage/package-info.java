/** Where ranks leave what must outlast them: Spark's checkpoint directory and block managers. */
package dev.lockstep.internal.spark.storage;

/** The Spark plugin, which adds monitoring. */
package dev.lockstep.plugin;

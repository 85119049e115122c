/** The entry points that the Python package calls through Py4J. Their names must not change. */
package dev.lockstep.internal.ml.python;

/** The entry point that the Python package calls through Py4J. Its names must not change. */
package dev.lockstep.internal.ml.python;

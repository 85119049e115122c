/** The options: their keys, defaults and parsers, and the values that a job has set. */
package dev.lockstep.internal.config;

/** The language of {@code Matrix.assign}, and its translation to code for both backends. */
package dev.lockstep.internal.expression;

/** The launch of calls whose arguments have been checked: singly, in a group or in a graph. */
package dev.lockstep.internal.launch;

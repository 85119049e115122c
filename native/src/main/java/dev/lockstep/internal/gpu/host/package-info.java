/** What a host offers any vendor's libraries: their folders, their variables and their logs. */
package dev.lockstep.internal.gpu.host;

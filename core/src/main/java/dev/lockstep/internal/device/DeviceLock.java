package dev.lockstep.internal.device;

/**
 * The lock of one device, taken with {@code synchronized}. It is held around calls on the device's
 * driver, and guards the {@link DeviceContext} and each task's records of buffers and streams. A
 * thread that waits for a stream holds it for one poll at a time, but a launch holds it for as long
 * as NCCL takes to connect.
 *
 * <p>These are all of core's locks. A thread that holds one may take only those below it.
 *
 * <ol>
 *   <li>{@code DeviceRegistry}, then {@code DeviceLease}: which task has which device. A task's
 *       calls take neither.
 *   <li>{@code CollectiveLauncher.launchLock}: keeps the steps of one call together.
 *   <li>{@code PinnedCopier}: one copy at a time through the task's pinned memory.
 *   <li>This lock. No thread holds those of two devices.
 *   <li>A backend's own locks, such as {@code CpuStream}'s.
 *   <li>{@code CachedCommunicator}: decides which failure is the first.
 *   <li>{@code ControlChannel}, which also guards {@code CallCoordinator}.
 *   <li>Those under which no other is taken: {@code CallLog}, {@code RankMetrics}, {@code
 *       FailureHandler}, {@code Watchdog}, {@code CompletionPoller}, {@code SymmetricWindows},
 *       {@code ResidentStore} and {@code HostGuard}.
 * </ol>
 */
public final class DeviceLock {
  DeviceLock() {}
}

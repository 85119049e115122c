package dev.lockstep.plugin;

/** One rank's message for one round of a rendezvous. */
record Notice(String round, int rank, int size, String message) {
  /** Between fields, and between the messages of a reply. No message holds it. */
  static final String SEPARATOR = "\0";

  String encode() {
    return String.join(SEPARATOR, round, Integer.toString(rank), Integer.toString(size), message);
  }

  static Notice decode(String text) {
    String[] fields = text.split(SEPARATOR, 4);
    return new Notice(
        fields[0], Integer.parseInt(fields[1]), Integer.parseInt(fields[2]), fields[3]);
  }
}

package dev.lockstep.architecture;

import java.util.List;
import java.util.stream.Stream;
import scala.collection.JavaConverters;
import scala.reflect.internal.Symbols.Symbol;
import scala.reflect.runtime.JavaMirrors.JavaMirror;
import scala.reflect.runtime.JavaUniverse;

/** Tells what is {@code private[spark]} or the like, which Java's compiler takes for public. */
final class ScalaVisibility {
  private static final JavaUniverse SCALA =
      (JavaUniverse) scala.reflect.runtime.package$.MODULE$.universe();
  private static final JavaMirror MIRROR =
      SCALA.runtimeMirror(ScalaVisibility.class.getClassLoader());

  private ScalaVisibility() {}

  static boolean isPrivate(Class<?> type) {
    Symbol symbol = MIRROR.classSymbol(type).initialize();
    // Java calls an object's methods through a class of its name, which Scala does not know.
    Symbol object = symbol.companionModule().initialize();
    return symbol.exists() && !symbol.isModuleClass() && !symbol.isJava()
        ? symbol.hasAccessBoundary()
        : !object.isJava() && object.hasAccessBoundary();
  }

  /** Returns whether all of a class's members of that name, or its object's, are private. */
  static boolean isPrivate(Class<?> type, String member) {
    Symbol symbol = MIRROR.classSymbol(type).initialize();
    List<Symbol> found =
        Stream.of(symbol, symbol.companionModule())
            .map(owner -> owner.info().member(SCALA.newTermName(member)))
            .flatMap(named -> JavaConverters.seqAsJavaList(named.alternatives()).stream())
            .filter(Symbol::exists)
            .toList();
    return !found.isEmpty()
        && found.stream()
            .allMatch(
                one -> !one.isJava() && one.initialize().hasAccessBoundary() && !one.isProtected());
  }
}

package dev.lockstep.internal.spark.shim.mllib.plan;

import java.util.ArrayList;
import java.util.List;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.CreateNamedStruct;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.expressions.codegen.Block;
import org.apache.spark.sql.catalyst.expressions.codegen.CodeBlock;
import org.apache.spark.sql.catalyst.plans.QueryPlan;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.trees.TreeNode;
import org.apache.spark.sql.execution.ProjectExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;
import scala.Option;
import scala.collection.JavaConverters;
import scala.collection.immutable.Seq;

/** The calls to Catalyst's trees that no one signature serves on every Spark. */
public final class Trees {
  private static final SparkMember CHILDREN = SparkMember.method(TreeNode.class, "children");
  private static final SparkMember OUTPUT = SparkMember.method(QueryPlan.class, "output");
  private static final SparkMember ORDERING = SparkMember.method(SparkPlan.class, "outputOrdering");
  private static final SparkMember EXPRESSIONS = SparkMember.method(QueryPlan.class, "expressions");
  private static final SparkMember STRUCT =
      SparkMember.constructor(CreateNamedStruct.class, Seq.class);
  private static final SparkMember OF_ROWS =
      SparkMember.named(
          "ofRows", 2, "org.apache.spark.sql.Dataset", "org.apache.spark.sql.classic.Dataset");
  private static final SparkMember OF_RDD =
      SparkMember.named(
          "internalCreateDataFrame",
          3,
          "org.apache.spark.sql.SparkSession",
          "org.apache.spark.sql.classic.SparkSession");
  private static final SparkMember PROJECT =
      SparkMember.constructor(Project.class, Seq.class, LogicalPlan.class);
  private static final SparkMember PROJECT_EXEC =
      SparkMember.constructor(ProjectExec.class, Seq.class, SparkPlan.class);
  private static final SparkMember CODE =
      SparkMember.constructor(CodeBlock.class, Seq.class, Seq.class);
  private static final SparkMember ALIAS =
      SparkMember.constructor(
          Alias.class,
          Expression.class,
          String.class,
          ExprId.class,
          Seq.class,
          Option.class,
          Seq.class);
  private static final SparkMember COLUMN =
      SparkMember.constructor(Column.class, Expression.class)
          .orElse(SparkMember.named("column", 1, "org.apache.spark.sql.classic.ExpressionUtils"));

  private Trees() {}

  /** Returns what is a {@code Seq} in Scala 2.12 and in 2.13. */
  public static <T> scala.collection.immutable.List<T> seq(List<T> items) {
    return JavaConverters.asScalaIterator(items.iterator()).toList();
  }

  public static <T> T only(scala.collection.Iterable<T> children) {
    return children.iterator().next();
  }

  public static List<Expression> children(Expression expression) {
    return list(Expression.class, CHILDREN.call(expression));
  }

  public static List<Attribute> references(Expression expression) {
    return list(Attribute.class, expression.references());
  }

  public static List<Attribute> output(QueryPlan<?> plan) {
    return list(Attribute.class, OUTPUT.call(plan));
  }

  public static List<SortOrder> ordering(SparkPlan plan) {
    return list(SortOrder.class, ORDERING.call(plan));
  }

  /** Returns a node's own expressions, such as the columns of a projection. */
  public static List<Expression> expressions(QueryPlan<?> node) {
    return list(Expression.class, EXPRESSIONS.call(node));
  }

  /** Returns a DataFrame of this plan, in the session of another. */
  @SuppressWarnings("unchecked") // The method returns a DataFrame.
  public static Dataset<Row> dataFrame(Dataset<?> like, LogicalPlan plan) {
    return (Dataset<Row>) OF_ROWS.call(like.sparkSession(), plan);
  }

  /** Returns a DataFrame of Catalyst's rows, which spares an encoder and its objects. */
  @SuppressWarnings("unchecked") // The method returns a DataFrame.
  public static Dataset<Row> dataFrame(
      SparkSession session, JavaRDD<InternalRow> rows, StructType schema) {
    return (Dataset<Row>) OF_RDD.call(session, rows.rdd(), schema, false);
  }

  public static Expression struct(List<Expression> fields) {
    List<Expression> named = new ArrayList<>();
    for (Expression field : fields) {
      named.add(new Literal(UTF8String.fromString("_" + named.size()), DataTypes.StringType));
      named.add(field);
    }
    return (Expression) STRUCT.call(seq(named));
  }

  public static Project project(List<? extends Expression> columns, LogicalPlan child) {
    return (Project) PROJECT.call(seq(columns), child);
  }

  public static SparkPlan projectExec(List<? extends Expression> columns, SparkPlan child) {
    return (SparkPlan) PROJECT_EXEC.call(seq(columns), child);
  }

  public static Block code(String java) {
    return (Block) CODE.call(seq(List.of(java)), seq(List.of()));
  }

  /** Returns the expression as a column with a new id. */
  public static Alias alias(Expression value, String name) {
    Object none = seq(List.of());
    return (Alias) ALIAS.call(value, name, NamedExpression.newExprId(), none, Option.empty(), none);
  }

  public static Column column(Expression expression) {
    return (Column) COLUMN.call(expression);
  }

  static <T> List<T> list(Class<T> type, Object seq) {
    List<T> items = new ArrayList<>();
    JavaConverters.asJavaIterable((scala.collection.Iterable<?>) seq)
        .forEach(item -> items.add(type.cast(item)));
    return items;
  }
}

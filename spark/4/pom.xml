<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.lockstep</groupId>
    <artifactId>lockstep-spark</artifactId>
    <version>0.2.0</version>
  </parent>

  <artifactId>lockstep-spark-4</artifactId>
  <packaging>pom</packaging>
  <description>Spark 4.x</description>

  <properties>
    <spark.version>4.3.0</spark.version>
    <scala.binary.version>2.13</scala.binary.version>
  </properties>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
      </plugin>
    </plugins>
  </build>
</project>

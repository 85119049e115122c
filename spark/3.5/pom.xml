<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.lockstep</groupId>
    <artifactId>lockstep-spark</artifactId>
    <version>0.2.0</version>
  </parent>

  <artifactId>lockstep-spark-3.5</artifactId>
  <packaging>pom</packaging>
  <description>Spark 3.5.x</description>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
      </plugin>
    </plugins>
  </build>
</project>

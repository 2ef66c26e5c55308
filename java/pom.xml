<?xml version="1.0" encoding="UTF-8"?>
<!-- Describes the jar to Maven and Gradle. Make builds it, and fills in the version. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>io.github.farside</groupId>
  <artifactId>farside</artifactId>
  <version>@VERSION@</version>
  <name>Farside</name>
  <description>OpenSHMEM for Java 17 and later. At run time it needs an installed Farside of the same version.</description>
  <url>https://github.com/farside/farside</url>
</project>

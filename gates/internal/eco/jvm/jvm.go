// Package jvm is what flow knows of Maven and Gradle projects.
package jvm

import (
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/detect"
	"github.com/flow/flow/gates/internal/eco"
	"github.com/flow/flow/gates/internal/results"
	"github.com/flow/flow/internal/shell"
)

// Ecosystem describes JVM.
func Ecosystem() eco.Ecosystem {
	return eco.Ecosystem{
		Name:    "JVM",
		Checks:  checks(),
		Dialect: dialect(),
		Tools:   tools,
		Detect:  detect.Ecosystem{Manifests: append([]string{"pom.xml"}, gradleManifests...), Gates: addGates, Target: target},
		Results: results.Ecosystem{
			Adjust: adjust, Narrow: narrow, OwnCoverage: jacoco, Formats: formats, Locate: locate, CannotRun: cannotRun,
			Reporters: "mvn gradle", Reports: anyReports, AddedWords: "cleanTest",
		},
		Footprint: eco.Footprint{
			HomeSettings: ".m2/settings.xml .gradle/gradle.properties .gradle/init.*", Inherited: "pom.xml", SearchPaths: "CLASSPATH",
			Byproducts: ".gradle **/target/{classes,test-classes,surefire-reports,maven-status,generated-sources,generated-test-sources}",
			Caches:     "target", WarmCaches: ".gradle", SelfBuilding: "mvn ./mvnw gradle ./gradlew",
			PathManifests: "pom.xml settings.gradle* build.gradle*",
			Downloads:     "$GRADLE_USER_HOME|~/.gradle ~/.m2/wrapper", CopyEnv: copyEnv,
		},
	}
}

// copyEnv names the temporary folder to Java, which does not read TMPDIR.
func copyEnv(c eco.Copy) ([]string, error) {
	isBuildFile := func(file string) bool {
		return path.Base(file) == "pom.xml" || strings.Contains(path.Base(file), ".gradle")
	}
	if c.Temp == "" || c.Unconfined || !slices.ContainsFunc(c.Paths, isBuildFile) {
		return nil, nil
	}
	return []string{fmt.Sprintf("JAVA_TOOL_OPTIONS=%s -Djava.io.tmpdir=%q", os.Getenv("JAVA_TOOL_OPTIONS"), c.Temp)}, nil
}

const (
	maven  shell.Words = "mvn mvnw"
	gradle shell.Words = "gradle gradlew"
)

var tools = shell.Tools{
	{Programs: maven + " " + gradle, Does: shell.RunsScripts | shell.Compiles, Called: "mvn gradle ./gradlew"},
	{Programs: maven + " " + gradle, With: "test verify check", Does: shell.Test},
	{Programs: "checkstyle", Does: shell.Lint | shell.Spoken},
}

const jacoco = "{,*/}target/site/jacoco/jacoco.xml {,*/}build/reports/jacoco/test/jacocoTestReport.xml"

# Maven, CMake and a C compiler, for the conformance suite. apt_install comes from base.sh.
command -v javac >/dev/null || apt_install default-jdk-headless
command -v mvn >/dev/null || apt_install maven
{ command -v cmake && command -v cc && command -v make; } >/dev/null || apt_install cmake gcc libc6-dev make

# Maven fetches the sample's plugins and JUnit now, so that no test waits for a download.
maven_sample=$(mktemp -d)
awk -v dir="$maven_sample" '/^-- .* --$/ { file = dir "/" $2; system("mkdir -p \"$(dirname \"" file "\")\""); next } file { print >file }' \
  gates/internal/eco/all/testdata/jvm.txtar
(cd "$maven_sample" && sh work/install && mvn -B -q test '-Dtest=CartTest#tax')
rm -rf "$maven_sample"

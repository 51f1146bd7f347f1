package results

const MaxTests, MaxMessage = maxTests, maxMessage

var EachLine = eachLine

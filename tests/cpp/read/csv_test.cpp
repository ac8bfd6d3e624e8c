// Dialects and layouts of CSV.
#include <random>

#include "read/files.h"
#include "weald/write.h"

namespace weald {
namespace {

TEST(Csv, EveryDialectGivesTheCleanTable) {
  for (const char* text : {
           "x,y\n1.5,a\n2,b\n",
           "x,y\r\n1.5,a\r\n2,b",
           "x,y\r1.5,a\r2,b\r",
           "x,y\r\r\n1.5,a\r\r\n2,b\n",
           "\ufeffx,y\n1.5,a\n2,b\n",
           "x;y\n1,5;a\n2;b\n",
           "x\ty\n1.5\ta\n2\tb\n",
           "x|y\n1.5|a\n2|b\n",
           "\"x\",\"y\"\n\"1.5\",\"a\"\n\"2\",\"b\"\n",
           "x , y \n 1.5 , \"a\" \n2,\u00a0b\n",
           "x,y\n\n1.5,a\n   \n,\n2,b\n,\n\n",
           "x,y,\n1.5,a,\n2,b,\n",
           "x,y\n1.5,a,\n2,b,\n",
           "sep=;\nx;y\n1.5;a\n2;b\n",
           "Report\n\nx,y\n1.5,a\n2,b\n",
           "Report,\n,\nx,y\n1.5,a\n2,b\n",
           "# Exported, by hand\n# Source: a\nx;y\n1,5;a\n2;b\n",
           ",,\n,x,y\n,1.5,a\n,2,b\n",
           "x,y\n15E-01,a\n+2.0,b\n",
           "x,y\n\"1,5\",a\n２,b\n",
       }) {
    EXPECT_EQ(read_shown(text), "x: 1.5 2 | y: <a> <b>") << text;
  }
}

TEST(Csv, QuotesOpenOnlyAtTheStartOfACell) {
  EXPECT_EQ(read_shown("n,t\n1,5\" pipe\n2,\"a,\"\"b\"\"\nc\"\n3,\"Big\" Jim\n"),
            "n: 1 2 3 | t: <5\" pipe> <a,\"b\"\nc> <\"Big\" Jim>");
  EXPECT_THAT(refusal("n,t\n1,a\n2,\"b\n3,c\n"), Mentions("line 3, column 2", "never closed"));
  EXPECT_THAT(refusal("n,t\n1,\"a\n2,\"b\"\n"), Mentions("line 2, column 2", "never closed"));
}

TEST(Csv, StrayQuotesDoNotSwallowRows) {
  const std::string text = "n,t,m\n1,a,2\n2,\"b,NA\r\n\n3,c,4\n4,5\",6\n5,e,7\n";
  EXPECT_THAT(refusal(text), Mentions("line 3, column 2", "to line 6", "--multiline-cells"));
  EXPECT_EQ(read_table(TempFile(text), {.multiline_cells = true}).rows(), 3);
  EXPECT_THAT(refusal("n,t\n1,a\n2,\"b\n3,c\""), Mentions("line 3, column 2", "to line 4"));
  EXPECT_THAT(refusal("n,t\n1,\"a\n2,b\n3+,c\n1,d\n2,e\"\n"), Mentions("to line 6"));
  EXPECT_EQ(read_shown("n,t\n1,\"Main St\nRye, NY\"\n2,\"a, b\n3,c\"\n"),
            "n: 1 2 | t: <Main St\nRye, NY> <a, b\n3,c>");
}

TEST(Csv, AShortRowMayStopBeforeText) {
  EXPECT_EQ(read_shown("n,t\n1,x\n2\n3,x\n", {.pad_rows = true}), "n: 1 2 3 | t: <x> _ <x>");
}

TEST(Csv, RaggedRowsStop) {
  const std::string text = "a,b,c\n1,\"x\ny\",3\n4,x\n5,x,6\n";
  EXPECT_THAT(refusal(text), Mentions("line 4", "'c'", "--pad-rows"));
  EXPECT_EQ(read_shown(text, {.pad_rows = true}), "a: 1 4 5 | b: <x\ny> <x> <x> | c: 3 _ 6");
  EXPECT_THAT(refusal("a,b\n1,x\n2,x,y\n3,x\n"), Mentions("line 3", "'y'", "--skip-lines 3"));
  EXPECT_EQ(read_shown("a,b\n1,x\n2,x,y\n3,x\n", {.skip_lines = {3}}), "a: 1 3 | b: <x> <x>");
}

TEST(Csv, DataIsNotTakenForAHeader) {
  for (const char* text : {"1,a\n2,b\n", "sun,hot\nrain,hot\nsun,cool\n", "5.1,3.5\n"}) {
    EXPECT_THAT(refusal(text), Mentions("line 1", "--no-header", "--header")) << text;
  }
  EXPECT_EQ(read_shown("1,a\n2,b\n", {.header = false}), "column1: 1 2 | column2: <a> <b>");
  EXPECT_EQ(read_shown("1,\n2,b\n3,c\n", {.header = false}), "column1: 1 2 3 | column2: _ <b> <c>");
  EXPECT_EQ(read_shown("2020,k\n2,b\n", {.header = true}), "2020: 2 | k: <b>");
  EXPECT_EQ(read_shown(",y\n0,a\n1,b\n"), "column1: 0 1 | y: <a> <b>");
}

TEST(Csv, TitlesMayHoldSeparators) {
  EXPECT_EQ(read_shown("Report, March\nExported:,2024-01-01\n\na,b,c\n1,2,x\n3,4,y\n5,6,y\n"),
            "a: 1 3 5 | b: 2 4 6 | c: <x> <y> <y>");
}

TEST(Csv, SkippedLinesNeedNotBeCsv) {
  EXPECT_EQ(read_shown("\"open\nq;r;s\nx,y\n1,a\n", {.skip_rows = 2}), "x: 1 | y: <a>");
}

TEST(Csv, RepeatedNamesStop) {
  EXPECT_THAT(refusal("x,y,x\n1,2,3\n"), Mentions("1 and 3", "'x'", "--rename-repeats"));
  EXPECT_EQ(read_shown("x,x,x.2\n1,2,3\n", {.rename_repeats = true}), "x: 1 | x.3: 2 | x.2: 3");
  EXPECT_EQ(read_shown("x,X\n1,2\n"), "x: 1 | X: 2");
}

TEST(Csv, RowsThatAreNotDataStop) {
  const std::string rows = "k,n,m\na,1,5\nb,2,5\na,3,5\nb,4,6\n";
  for (const char* totals : {"Total,10,21\n", "合计,10,\n", ",10,21\n", "Average,2.5,\n"}) {
    EXPECT_THAT(refusal(rows + totals), Mentions("line 6", "totals", "--skip-lines 6")) << totals;
    EXPECT_EQ(read_table(TempFile(rows + totals), {.keep_totals = true}).rows(), 5);
    EXPECT_EQ(read_shown(rows + totals, {.skip_lines = {6}}), read_shown(rows));
  }
  EXPECT_EQ(read_shown("k,n\nTotal,1\nmen,2\nTotal,4\n"), "k: <Total> <men> <Total> | n: 1 2 4");
  EXPECT_THAT(refusal("k,w,h\n,kg,cm\na,1,2\nb,3,4\n"), Mentions("line 2", "'w'", "units"));
  EXPECT_THAT(refusal("k,w\nx,y\nk,w\nx,z\n", {.header = true}), Mentions("line 3", "header"));
}

TEST(Csv, OtherEncodingsAreNamedNotGuessed) {
  EXPECT_THAT(refusal("x,y\n1,a\n2,caf\xe9\n"), Mentions("line 3", "--encoding"));
  EXPECT_EQ(read_shown("x,y\n2,caf\xe9\n", {.encoding = "windows-1252"}), "x: 2 | y: <café>");
  EXPECT_EQ(read_shown("x,y\n2,\xca\xc7\n", {.encoding = "GBK"}), "x: 2 | y: <是>");
  EXPECT_THAT(refusal("x,y\n1,a\n2,\xca", {.encoding = "GBK"}), Mentions("line 3", "GBK"));
  const std::string wide("\xff\xfex\0\n\0001\0\n\0", 10);
  EXPECT_THAT(refusal(wide), Mentions("line 1", "--encoding"));
  EXPECT_EQ(read_shown(wide, {.encoding = "utf-16"}), "x: 1");
  EXPECT_THAT(refusal("x\n1\n", {.encoding = "klingon"}), Mentions("encoding", "klingon"));
}

TEST(Csv, WhatIsNoTableIsNamed) {
  EXPECT_THAT(refusal(""), Mentions("weald-read-", "empty"));
  EXPECT_THAT(refusal("\xd0\xcf\x11\xe0"), Mentions("weald-read-", ".xls"));
  EXPECT_THAT(refusal("x\n1\n", {.sheet = "2"}), Mentions("sheet", "csv"));
  EXPECT_THROW(read_table("no such file"), FileError);
  EXPECT_THROW(read_table("."), FileError);
}

TEST(Csv, LimitsAreStated) {
  EXPECT_THAT(refusal(repeated(",", 1'000'000) + "x\n"), Mentions("line 1", "1000000 columns"));
  EXPECT_THAT(refusal("a,b\n1," + std::string(17 << 20, 'x') + "\n"), Mentions("line 2", "16 MiB"));
}

TEST(CsvWriter, GuardsFormulasButNotNumbers) {
  const std::vector<std::string> cells{"=1+1", "@a", "-x", "-1", "+1e-9", "-", "+", "'=", "'a"};
  CsvWriter guarded;
  guarded.cells(cells);
  EXPECT_EQ(guarded.take(), "'=1+1,'@a,'-x,-1,+1e-9,-,+,''=,'a");
  CsvWriter raw({.raw = true});
  raw.cells(std::span(cells).first(2));
  raw.cell(0.1);
  raw.cell(std::nan(""));
  raw.end_row();
  EXPECT_EQ(raw.take(), "=1+1,@a,0.1,\n");
}

// Long enough for several rounds of blocks, so that cuts fall inside quotes and line ends.
TEST(CsvWriter, AwkwardTextAndExactNumbersComeBackOnAnyThreads) {
  const std::vector<std::string> pieces{"&<>",  "\"", "'",    "\\", ",", "*/", "%",        "x\r\nx",
                                        "西瓜", ";",  "=1+1", "@",  "|", "-",  "</script>"};
  std::mt19937_64 random(1);
  std::vector<std::string> texts;
  std::vector<double> numbers;
  CsvWriter writer;
  writer.cells(std::vector<std::string>{"=text", "number"});
  writer.end_row();
  for (int row = 0; row < 200'000; ++row) {
    texts.push_back(pieces[random() % pieces.size()] + pieces[random() % pieces.size()]);
    const double digits = static_cast<double>(random() >> (random() % 60)) - 8;
    numbers.push_back(digits / std::pow(10, random() % 20));
    writer.cell(texts.back());
    writer.cell(numbers.back());
    writer.end_row();
  }
  const TempFile file(writer.take());
  const Column expected = Column::text("=text", texts);
  for (const int threads : {1, 3}) {
    const Table table = read_table(file, {}, {.threads = threads});
    EXPECT_TRUE(table[0].field() == expected.field());
    EXPECT_TRUE(table[0].to_vector() == expected.to_vector());
    EXPECT_TRUE(table[1].to_vector() == numbers);
  }
}

}  // namespace
}  // namespace weald

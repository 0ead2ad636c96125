// Runs the recipe in docs/plugins.md, as CMake has cut it out.
#include <gtest/gtest.h>

#include <support/scratch_folder.hpp>
#include <support/threads.hpp>

#include "plugins.cpp"  // NOLINT(bugprone-suspicious-include)

TEST(Recipe, PluginIsLoadedOnlyWhenItsEntryIsAskedFor) {
  const support::scratch_folder folder;
  support::write_file(folder.path() / "numbers", support::read_file(OFFERING_PLUGIN));
  support::write_file(folder.path() / "notes.txt", "no plugin");
  on_first_use<int> numbers{folder.path(), "test.number/1"};
  EXPECT_EQ(numbers.find("eight"), nullptr);
  EXPECT_EQ(support::names_in(folder.path()).size(), 2U);
  support::run_threads(4, [&](int /*self*/) { EXPECT_EQ(*numbers.find("seven"), 7); });
  EXPECT_EQ(support::names_in(folder.path()).size(), 3U);
}

#if defined(REGISTRY_READER_MODULE)
#include <dlfcn.h>
#endif

#include <support/unloading.hpp>

#include "fixtures.hpp"
#include "reader_module.hpp"

namespace registry_tests {
namespace {

#if defined(REGISTRY_READER_MODULE)
template <class Argument>
void call_and_unload(const char* function, Argument* argument) {
  void* const library = dlopen(REGISTRY_READER_MODULE, RTLD_NOW | RTLD_LOCAL);
  ASSERT_NE(library, nullptr) << dlerror();
  reinterpret_cast<void (*)(Argument*)>(dlsym(library, function))(argument);
  ASSERT_EQ(dlclose(library), 0);
  ASSERT_EQ(dlopen(REGISTRY_READER_MODULE, RTLD_NOW | RTLD_NOLOAD), nullptr) << "it is still loaded";
}
#endif

TEST(Modules, OneThatWroteButLeftNoEntryMayBeUnloaded) {
  SKIP_WITHOUT_UNLOADING();
#if defined(REGISTRY_READER_MODULE)
  numbers parent;
  parent.add("a", 1);
  parent.add("b", 2);
  auto overlay = parent.overlay();
  for (numbers* registry : {&overlay, &parent}) {
    call_and_unload("write_registry", registry);
    EXPECT_EQ(listing(*registry), "");
    registry->add("a", 4);
    registry->add("b", 5);
    EXPECT_EQ(listing(*registry), "a=4 b=5");
  }
#else
  GTEST_SKIP() << "it loads the library with dlopen";
#endif
}

TEST(Modules, OneThatOnlyBuiltTheParentIsNotNeededByAnInstanceOfAnOverlaysOwnEntry) {
  SKIP_WITHOUT_UNLOADING();
#if defined(REGISTRY_READER_MODULE)
  struct : registry_user {
    void use(const holdfast::registry<int_factory>& lent) override {
      auto mine = lent.overlay();
      mine.add("seven", [] { return std::make_unique<int>(7); });
      made = mine.create("seven");
    }
    holdfast::instance<int> made;
  } user;
  ASSERT_NO_FATAL_FAILURE(call_and_unload<registry_user>("lend_registry", &user));
  EXPECT_EQ(*user.made, 7);
  user.made.reset();
#else
  GTEST_SKIP() << "it loads the library with dlopen";
#endif
}

TEST(Modules, OneThatOnlyReadMayBeUnloaded) {
  SKIP_WITHOUT_UNLOADING();
#if defined(REGISTRY_READER_MODULE)
  holdfast::registry<int_factory> parent;
  parent.add("seven", [] { return std::make_unique<int>(7); });
  auto overlay = parent.overlay();
  for (const auto* registry : {&parent, &overlay}) {
    module_reads reads;
    reads.registry = registry;
    ASSERT_NO_FATAL_FAILURE(call_and_unload("read_registry", &reads));
    EXPECT_EQ(reads.enumerated, 14);
    parent.replace("seven", *reads.found);
    EXPECT_EQ(*reads.made + *(*reads.found)() + *reads.snapshot.begin()->value()(), 21);
  }
#else
  GTEST_SKIP() << "it loads the library with dlopen";
#endif
}

}  // namespace
}  // namespace registry_tests

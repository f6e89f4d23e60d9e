#include "browser.h"

#include <fmt/format.h>
#include <unistd.h>

#include "base/os.h"
#include "base/text.h"
#include "child.h"
#include "environment.h"

namespace vkb::test {
namespace {

// With every sign escaped that --dump-dom would turn into an entity.
constexpr const char* kCollector = R"(<!doctype html><meta charset="utf-8"><pre>{}</pre><script>
const results = {};
addEventListener("message", ({ data: [name, result] }) => {
  results[name] = result;
  document.querySelector("pre").textContent = JSON.stringify(results).replace(
    /[<>&\u00a0]/g, (sign) => "\\u" + sign.charCodeAt(0).toString(16).padStart(4, "0"));
});
</script>)";

}  // namespace

std::optional<std::filesystem::path> find_browser() {
  for (const std::string& folder : split_outside_brackets(environment_variable("PATH").value_or(""), ':')) {
    for (const char* name : {"chromium", "chromium-browser", "google-chrome"}) {
      auto path = std::filesystem::path(folder) / name;
      if (access(path.c_str(), X_OK) == 0) return path;
    }
  }
  return std::nullopt;
}

Json take_tours(const std::filesystem::path& browser, const std::vector<Tour>& tours) {
  const TemporaryFolder folder;
  std::string frames = kCollector;
  for (const Tour& tour : tours) {
    std::string html = tour.html;
    html.insert(html.find("<script"), fmt::format("<script>{}tour('{}', {});</script>",
                                                  read_file(test_file("data/page_tour.js")), tour.name, tour.stops));
    write_file(folder / (tour.name + ".html"), html);
    frames += fmt::format(R"(<iframe src="{}.html" width="{}" height="800" style="color-scheme: {}"></iframe>)",
                          tour.name, tour.width, tour.dark ? "dark" : "light");
  }
  write_file(folder / "frames.html", frames);

  Arguments arguments{"--headless",
                      "--disable-gpu",
                      "--disable-quic",
                      "--no-first-run",
                      "--disable-background-networking",
                      "--disable-component-update",
                      "--disable-sync",
                      "--hide-scrollbars",
                      "--user-data-dir=" + (folder / "profile").string(),
                      "--virtual-time-budget=10000",
                      "--dump-dom",
                      "file://" + (folder / "frames.html").string()};
  // Its sandbox refuses to start for root.
  if (geteuid() == 0) arguments.emplace_back("--no-sandbox");
  const Finished finished = Child(browser, arguments).wait();
  const size_t begin = finished.out.find("<pre>");
  if (begin == std::string::npos) throw std::runtime_error("the browser showed no page: " + finished.err);
  const std::string rest = finished.out.substr(begin + std::string_view("<pre>").size());
  return Json::parse(rest.substr(0, rest.find("</pre>")));
}

}  // namespace vkb::test

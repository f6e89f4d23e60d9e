#include "browser.h"

#include <fmt/format.h>
#include <unistd.h>

#include "base/os.h"
#include "base/text.h"
#include "child.h"
#include "environment.h"

namespace vkb::test {
namespace {

// Chromium prints the page when it is idle, so every sign is escaped that it would turn into an entity. Firefox prints
// what the page dumps.
constexpr const char* kCollector = R"(<!doctype html><meta charset="utf-8"><pre>{}</pre><script>
const results = {};
function next() {
  const text = JSON.stringify(results).replace(
    /[<>&\u0080-\uffff]/g, (sign) => "\\u" + sign.charCodeAt(0).toString(16).padStart(4, "0"));
  document.querySelector("pre").textContent = text;
  const tour = tours.shift();
  if (!tour) return window.dump && (dump(`<${"pre"}>${text}</${"pre"}>`), close());
  document.querySelector("iframe")?.remove();
  document.body.append(Object.assign(document.createElement("iframe"), tour));
}
addEventListener("message", ({ data: [name, result] }) => ((results[name] = result), next()));
addEventListener("load", next);
const tours = )";

constexpr const char* kFirefoxSettings = R"(user_pref("browser.dom.window.dump.enabled", true);
user_pref("dom.allow_scripts_to_close_windows", true);
user_pref("dom.navigation.navigationRateLimit.count", 0);
user_pref("dom.navigation.locationChangeRateLimit.count", 0);
user_pref("browser.navigation.requireUserInteraction", false);
user_pref("datareporting.policy.dataSubmissionEnabled", false);
user_pref("browser.aboutwelcome.enabled", false);
user_pref("browser.startup.homepage_override.mstone", "ignore");
user_pref("focusmanager.testmode", true);
user_pref("ui.useOverlayScrollbars", 1);
)";

Arguments arguments_of(const std::filesystem::path& browser, const std::filesystem::path& profile) {
  if (browser.filename().string().starts_with("firefox")) {
    std::filesystem::create_directory(profile);
    write_file(profile / "user.js", kFirefoxSettings);
    return {"--headless", "--offline", "--no-remote", "--profile", profile};
  }
  Arguments arguments{"--headless",
                      "--disable-gpu",
                      "--disable-quic",
                      "--no-first-run",
                      "--disable-background-networking",
                      "--disable-component-update",
                      "--disable-sync",
                      "--hide-scrollbars",
                      "--disable-ipc-flooding-protection",
                      "--user-data-dir=" + profile.string(),
                      "--virtual-time-budget=10000",
                      "--dump-dom"};
  // Its sandbox refuses to start for root.
  if (geteuid() == 0) arguments.emplace_back("--no-sandbox");
  return arguments;
}

}  // namespace

std::optional<std::filesystem::path> find_browser(const std::string& family) {
  const Arguments names = family == "firefox" ? Arguments{"firefox-esr", "firefox"}
                                              : Arguments{"chromium", "chromium-browser", "google-chrome"};
  for (const std::string& folder : split_outside_brackets(environment_variable("PATH").value_or(""), ':')) {
    for (const std::string& name : names) {
      auto path = std::filesystem::path(folder) / name;
      if (access(path.c_str(), X_OK) == 0) return path;
    }
  }
  return std::nullopt;
}

Json take_tours(const std::filesystem::path& browser, const std::vector<Tour>& tours) {
  const TemporaryFolder folder;
  Json frames = Json::array();
  for (const Tour& tour : tours) {
    std::string html = tour.html;
    html.insert(html.find("<script"), fmt::format("<script>{}tour('{}', {});</script>",
                                                  read_file(test_file("data/page_tour.js")), tour.name, tour.stops));
    write_file(folder / (tour.name + ".html"), html);
    frames.push_back({{"src", tour.name + ".html" + tour.address},
                      {"width", tour.width},
                      {"height", 800},
                      {"style", tour.dark ? "color-scheme: dark" : "color-scheme: light"}});
  }
  write_file(folder / "frames.html", kCollector + frames.dump() + ";</script>");

  const Arguments address{"file://" + (folder / "frames.html").string()};
  const Finished finished = Child(browser, arguments_of(browser, folder / "profile") + address).wait();
  const size_t begin = finished.out.find("<pre>");
  if (begin == std::string::npos) throw std::runtime_error("the browser showed no page: " + finished.err);
  const std::string rest = finished.out.substr(begin + std::string_view("<pre>").size());
  return Json::parse(rest.substr(0, rest.find("</pre>")));
}

}  // namespace vkb::test

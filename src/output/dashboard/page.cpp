#include "output/dashboard/page.h"

#include <fmt/format.h>

namespace vkb {
namespace {

std::string_view page_file(std::string_view name) {
  return page_files().at(fmt::format("src/output/dashboard/page/{}", name));
}

void append_json(std::string& html, std::string_view id, std::string_view json) {
  html += fmt::format(R"(<script type="application/json" id="{}">)", id);
  // Only '<' can end a script element or start a comment in it, and JSON has it nowhere but in strings.
  for (size_t at = json.find('<'); at != std::string_view::npos; at = json.find('<')) {
    html.append(json.substr(0, at)).append("\\u003c");
    json.remove_prefix(at + 1);
  }
  html.append(json).append("</script>\n");
}

}  // namespace

std::string page_html(const std::string& index, const std::vector<std::string>& blocks) {
  std::string html;
  std::string_view rest = page_file("index.html");
  for (size_t open = rest.find("{{"); open != std::string_view::npos; open = rest.find("{{")) {
    const size_t close = rest.find("}}", open);
    const std::string_view name = rest.substr(open + 2, close - open - 2);
    html += rest.substr(0, open);
    rest.remove_prefix(close + 2);
    if (name != "data") {
      html += page_file(name);
      continue;
    }
    append_json(html, "index", index);
    for (size_t i = 0; i < blocks.size(); ++i) append_json(html, fmt::format("block-{}", i), blocks[i]);
  }
  return html += rest;
}

}  // namespace vkb

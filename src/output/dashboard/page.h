#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace vkb {

// The files of src/output/dashboard/page, by their path in the repository. The build generates the definition.
const std::map<std::string_view, std::string_view>& page_files();

// page/index.html with its styles, its scripts and these JSON texts inside it.
std::string page_html(const std::string& index, const std::vector<std::string>& blocks);

}  // namespace vkb

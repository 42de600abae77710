#include "cli/manual.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "cli/hints.hpp"

namespace wavelens::cli {
namespace {

// No line can be taken for a request, and dashes and quotes stay those that a shell takes.
std::string roff(std::string_view text) {
  std::string out = "\\&";
  for (const char letter : text) {
    switch (letter) {
      case '\\':
        out += "\\e";
        break;
      case '-':
        out += "\\-";
        break;
      case '\'':
        out += "\\(aq";
        break;
      case '\n':
        out += "\n\\&";
        break;
      default:
        out += letter;
    }
  }
  return out;
}

std::string head(const std::string& name, std::string_view summary, const std::string& usage) {
  return fmt::format(".TH {0} 1 \"\" \"wavelens " WAVELENS_VERSION
                     "\" \"User Commands\"\n.nh\n.ad l\n.SH NAME\n{0} \\- {1}\n.SH SYNOPSIS\n{2}\n",
                     name, roff(summary), roff(trimmed(usage)));
}

std::string option_entry(const Option& option) {
  std::string text = ".TP\n";
  if (option.letter != 0) text += fmt::format("\\fB\\-{}\\fR, ", option.letter);
  text += fmt::format("\\fB{}\\fR", roff("--" + option.name));
  const std::string value = fmt::format("\\fI{}\\fR", roff(option.value_name));
  if (!option.value_name.empty()) text += option.implied_value.empty() ? " " + value : "[=" + value + "]";
  text += "\n" + roff(option.help) + "\n";
  return option.choices.empty() ? text : text + ".br\n" + roff(choose_from("", option.choices)) + "\n";
}

}  // namespace

std::string overview_page(const std::vector<Command>& commands) {
  std::string text = head("wavelens", "show where a program's time goes, on the CPU and the GPU",
                          "wavelens COMMAND [OPTIONS] ...") +
                     ".SH COMMANDS\n";
  for (const Command& command : commands)
    text += fmt::format(".TP\n.BR wavelens-{} (1)\n{}\n", command.name, roff(command.summary));
  return text + ".SH ENVIRONMENT\n" +
         roff(
             "Every option can be set by a variable: WAVELENS_HEAP for record's --heap, and "
             "WAVELENS_REPORT_VIEW for report's --view.") +
         "\n.SH FILES\n.TP\n" + roff("~/.config/wavelens/config") + "\nOptions, one to a line.\n.TP\n" +
         roff("share/doc/wavelens") + "\nThe manual, in the folder that wavelens is installed in.\n";
}

std::string command_page(const Command& command) {
  std::string text = head("wavelens-" + command.name, command.summary,
                          fmt::format("wavelens {} [OPTIONS] {}", command.name, command.operands)) +
                     ".SH OPTIONS\n";
  for (const Option& option : command.options) text += option_entry(option);
  if (!command.footer.empty()) text += ".SH NOTES\n.nf\n" + roff(trimmed(command.footer)) + "\n.fi\n";
  return text + ".SH SEE ALSO\n.BR wavelens (1)\n";
}

}  // namespace wavelens::cli

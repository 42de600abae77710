// How processes on several machines agree, through a file system that has no locks and may cache attributes.
#pragma once

#include <optional>
#include <string>

namespace wavelens::record {

// Creates an empty file. Of all who try, exactly one gets 0, and the rest EEXIST or another errno.
int create_once(const std::string& path);

// Gives a file this content unless it has one, and returns the content that it has then. Nobody sees it half
// written. Empty, with errno set, if it can be neither made nor read.
std::optional<std::string> agree_on(const std::string& path, const std::string& content);

// Makes the file appear whole under a name that is the caller's alone. Returns whether it did.
bool publish(const std::string& path, const std::string& content);
// Whether a name in a directory is that of a file that one of the two above has not finished.
bool is_draft(const std::string& name);

// Follows no symbolic link.
void remove_tree(const std::string& path);

std::string random_word();

}  // namespace wavelens::record

#pragma once

namespace wavelens::server {

class RecentCosts {};

}  // namespace wavelens::server

import "./theme.css";
import "./ui/ui.css";
import "./shell/shell.css";
import { render } from "preact";
import { Opener } from "./shell/opener";
import { awaited } from "./state/session";

awaited.listen(() => document.body.setAttribute("aria-busy", String(awaited.value > 0)));
render(<Opener />, document.getElementById("app") ?? document.body);

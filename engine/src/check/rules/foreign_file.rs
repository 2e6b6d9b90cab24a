use super::prelude::*;

pub const RULE: Rule = Rule {
    name: "foreign-file",
    summary: "first_found takes the file of another role.",
    manual: "\
For each name in turn, `first_found` searches the task's role and then the roles that include it or depend on it. So \
the outer role's `Debian.yml` is found before the role's own `default.yml`.",
    example: Example(
        r#"
 - include_role: {name: outer}
@roles/outer/tasks/main.yml
 - include_role: {name: inner}
@roles/outer/vars/web.yml
 port: 80
@roles/inner/tasks/main.yml
 - include_vars: "{{ item }}"
-  with_first_found: [web.yml, default.yml]
+  with_first_found: ["{{ role_path }}/vars/web.yml", "{{ role_path }}/vars/default.yml"]
@roles/inner/vars/default.yml
 port: 8080"#,
    ),
    is_default: true,
    start: || Box::new(ForeignFile),
};

struct ForeignFile;

impl Check for ForeignFile {
    fn task(&mut self, at: &AtTask, out: &mut Collector) {
        let (task, loader) = (at.event.task, &at.input.loader);
        let Some(role) = task.role().filter(|role| role.parent.is_some()) else { return };
        let in_loop = task
            .spec
            .each
            .as_ref()
            .and_then(|each| each.lookup.as_ref())
            .is_some_and(|name| name.ends_with("first_found"));
        let own = task
            .spec
            .vars
            .values()
            .filter_map(|one| crate::jinja::Outline::of_written(&one.value, at.event.step.environment));
        let calls = at
            .written
            .outlines
            .iter()
            .flat_map(|(outline, _)| outline.calls())
            .chain(own.flat_map(|outline| outline.calls()));
        if !in_loop && !calls.into_iter().any(|call| call.name == "first_found") {
            return;
        }
        for run in at.runs() {
            let values = run.item.into_iter().chain(run.args().into_iter().flat_map(|args| args.known().values()));
            for path in values
                .filter_map(Value::as_str)
                .map(std::path::Path::new)
                .filter(|path| !path.starts_with(&role.folder.path))
            {
                let Some(other) = role.chain().find(|outer| path.starts_with(&outer.folder.path)) else { continue };
                // A path that names the other role is meant.
                let is_named = |value: &Value| {
                    value.to_string().contains("parent_role")
                        || value.to_string().contains(&format!("{}/", other.folder.name))
                };
                if task
                    .spec
                    .each
                    .iter()
                    .map(|each| &each.items)
                    .chain([&task.spec.arguments.written])
                    .chain(task.spec.vars.values().map(|one| &one.value))
                    .any(is_named)
                {
                    continue;
                }
                let message =
                    format!("first_found takes {}, which belongs to the role {}", loader.show(path), other.folder.name);
                let finding = Finding::new(&RULE, task.spec.location, message, "start each name with {{ role_path }}");
                out.add((task.spec.location, path), finding.on(&run.hosts));
            }
        }
    }
}

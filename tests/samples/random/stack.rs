//! Draws a stack from a seed, and writes it into a sandbox.

use fastrand::Rng;
use serde_json::json;

use super::pace::Pace;
use super::reading::Readable;
use super::tables::*;
use crate::support::*;

const SECRETS: usize = 24;
const LONE_OPEN_VALUES: usize = 8;

pub struct Stack {
    pub secrets: Vec<Secret>,
    lone: Vec<(&'static Link, Open)>,
}

pub struct Secret {
    pub name: String,
    pub look: &'static Look,
    /// Source, form, route, drop and sink.
    chain: [&'static Link; 5],
    edit: &'static [Link; 2],
    /// One for each revision, so two if it is rotated. Unused if the apply makes the secret.
    pub values: Vec<String>,
    /// For a sink that has room for one.
    neighbour: Open,
}

pub struct Open {
    key: &'static str,
    pub value: String,
    pub about: String,
}

pub fn pick<T>(dice: &mut Rng, rows: &'static [T]) -> &'static T {
    &rows[dice.usize(..rows.len())]
}

fn literal(text: &str) -> String {
    let quoted = json!(text).to_string();
    quoted.replace("${", "$${").replace("%{", "%%{")
}

impl Open {
    fn draw(dice: &mut Rng, place: &str) -> Self {
        let kind = pick(dice, OPEN_KINDS);
        Self {
            key: kind.key,
            value: (kind.draw)(dice),
            about: format!("{} {place}", kind.key),
        }
    }

    fn fill(&self, template: &str) -> String {
        let pair = format!("@key = {}", literal(&self.value));
        template.replace("@open", &pair).replace("@key", self.key)
    }
}

impl Secret {
    fn draw(dice: &mut Rng, earlier: &[Secret]) -> Self {
        let name = format!("item{}", earlier.len());
        loop {
            let look = pick(dice, LOOKS);
            let chain = [SOURCES, FORMS, ROUTES, DROPS, SINKS].map(|rows| pick(dice, rows));
            let secret = Self {
                name: name.clone(),
                look,
                chain,
                edit: pick(dice, EDITS),
                values: (0..dice.usize(1..=2)).map(|_| (look.draw)(dice)).collect(),
                neighbour: Open::draw(dice, &format!("beside {name} ({})", chain[4].name)),
            };
            if secret.is_valid() && secret.can_be_told_from(earlier) {
                return secret;
            }
        }
    }

    fn is_valid(&self) -> bool {
        let comes_too_late = self.has(Trait::UnknownInPlan) && self.has(Trait::NeededInPlan);
        !comes_too_late && (self.look.recipe.is_some() || !self.has(Trait::Made))
    }

    /// Two passphrases may share a run of words, and one would be blamed for the other.
    fn can_be_told_from(&self, earlier: &[Secret]) -> bool {
        let mut taken: Vec<&str> = Vec::new();
        taken.extend(earlier.iter().flat_map(|it| &it.values).map(String::as_str));
        self.values.iter().all(|value| {
            let is_new = Readable::new(&taken.join("\n")).line_with(value).is_none();
            taken.push(value);
            is_new
        })
    }

    pub fn has(&self, wanted: Trait) -> bool {
        self.chain.iter().any(|link| link.traits.contains(&wanted))
    }

    /// The revision that is in use at `stage`.
    pub fn revision(&self, stage: usize) -> usize {
        stage.min(self.values.len() - 1)
    }

    pub fn about(&self) -> String {
        let rows = self.links(0).map(|link| link.name).join(" > ");
        format!("{} ({}: {rows})", self.name, self.look.name)
    }

    /// The chain as it is at `stage`, with the edit before the sink.
    fn links(&self, stage: usize) -> [&'static Link; 6] {
        let [source, form, route, drop, sink] = self.chain;
        [source, form, route, drop, &self.edit[stage], sink]
    }

    fn blocks(&self, stage: usize) -> String {
        let revision = self.revision(stage);
        let mut blocks = String::new();
        let mut expression = literal(&self.values[revision]);
        for link in self.links(stage) {
            // `@in` goes last, since a secret may hold an `@`.
            let fill = |template: &str| {
                self.neighbour
                    .fill(template)
                    .replace("@name", &self.name)
                    .replace("@recipe", self.look.recipe.unwrap_or_default())
                    .replace("@revision", &revision.to_string())
                    .replace("@in", &expression)
            };
            blocks += &(fill(link.blocks) + "\n");
            expression = fill(link.gives);
        }
        if self.edit[stage].traits.contains(&Trait::Renamed) {
            return self.renamed(blocks);
        }
        blocks
    }

    fn renamed(&self, blocks: String) -> String {
        let name = &self.name;
        let header = |name: &str| format!("resource \"terraform_data\" \"{name}\" {{");
        if !blocks.contains(&header(name)) {
            return blocks;
        }
        let moved =
            format!("moved {{\nfrom = terraform_data.{name}\nto = terraform_data.{name}_v2\n}}\n");
        blocks.replace(&header(name), &header(&format!("{name}_v2"))) + &moved
    }
}

impl Stack {
    pub fn draw(dice: &mut Rng) -> Self {
        let mut secrets = Vec::new();
        while secrets.len() < SECRETS {
            secrets.push(Secret::draw(dice, &secrets));
        }
        let lone = (0..LONE_OPEN_VALUES).map(|_| {
            let place = pick(dice, OPEN_PLACES);
            (place, Open::draw(dice, place.name))
        });
        Self {
            secrets,
            lone: lone.collect(),
        }
    }

    /// Where tfsafe can only guess at a new password, the mask ends at some of its punctuation.
    /// That falls elsewhere in each run, so two transcripts of one binary would differ.
    pub fn generate_only_letters_and_digits(&mut self) {
        let plain = LOOKS.iter().find(|look| look.name == "alphanumeric");
        for secret in &mut self.secrets {
            if secret.has(Trait::Made) {
                secret.look = plain.unwrap();
            }
        }
    }

    pub fn open_values(&self) -> impl Iterator<Item = &Open> {
        let has_room = |secret: &&Secret| secret.chain[4].blocks.contains("@open");
        let neighbours = self.secrets.iter().filter(has_room).map(|it| &it.neighbour);
        neighbours.chain(self.lone.iter().map(|(_, open)| open))
    }

    /// Stage 0 is the stack as it is first applied, and stage 1 has the rotated secrets.
    pub fn write(&self, sandbox: &mut Sandbox, stage: usize, pace: Pace) {
        // So that stage 1 has a change to plan, whatever was drawn.
        let mut main = format!("resource \"terraform_data\" \"stage\" {{\ninput = {stage}\n}}\n");
        let mut tfvars = String::new();
        for secret in &self.secrets {
            let (name, revision) = (&secret.name, secret.revision(stage));
            let value = &secret.values[revision];
            main += &secret.blocks(stage);
            if secret.has(Trait::InTfvars) {
                tfvars += &format!("{name} = {}\n", literal(value));
            } else if secret.has(Trait::InEnvironment) {
                sandbox.set(&format!("TF_VAR_{name}"), value);
            } else if secret.has(Trait::InFile) {
                sandbox.write(&format!("{name}.txt"), value);
            } else if secret.has(Trait::InOtherStack) {
                // Written, not applied, to save two runs of the engine for each.
                let state = json!({
                    "version": 4, "terraform_version": "1.5.7", "serial": revision + 1, "lineage": name,
                    "outputs": {name: {"value": value, "type": "string", "sensitive": true}},
                    "resources": [],
                });
                sandbox.write(
                    &format!("../{name}/terraform.tfstate"),
                    format!("{state:#}\n"),
                );
            }
        }
        for (index, (place, open)) in self.lone.iter().enumerate() {
            let block = open
                .fill(place.blocks)
                .replace("@name", &format!("part{index}"));
            main += &(block.replace("@in", &literal(&open.value)) + "\n");
        }
        pace.write(sandbox, &main);
        sandbox.write("terraform.tfvars", tfvars);
        sandbox.write("relay/main.tf", RELAY);
    }
}

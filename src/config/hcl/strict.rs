//! HCL through hcl-edit. Its errors quote the source, so only their line is passed on.

use std::vec;

use hcl_edit::expr::{Expression, ForExpr, ObjectKey, TraversalOperator, UnaryOperator};
use hcl_edit::template::{Directive, Element};
use hcl_edit::{Span, parser, structure};
use serde_json::Value;

use super::repair;
use super::template_texts::{self, Written};
use crate::config::tree::{Block, Body, Expr, Loop};
use crate::limits::NESTING;
use crate::syntax::number;

/// The error is the line of the fault.
pub fn body(text: &str) -> Result<Body, usize> {
    let (parsed, text) = repair::parse(text)?;
    let newlines: Vec<usize> = memchr::memchr_iter(b'\n', text.as_bytes()).collect();
    Ok(Converter {
        newlines: &newlines,
        ..Converter::new(&text)
    }
    .body(&parsed))
}

pub fn expression(text: &str) -> Option<Expr> {
    let parsed = parser::parse_expr(text).ok()?;
    Some(Converter::new(text).expression(&parsed))
}

pub fn template(text: &str) -> Option<Expr> {
    let parsed = parser::parse_template(text).ok()?;
    Some(Converter::new(text).template(parsed.iter(), Written::InLines))
}

#[derive(Clone, Copy)]
struct Converter<'a> {
    text: &'a str,
    newlines: &'a [usize],
    depth: usize,
}

impl<'a> Converter<'a> {
    fn new(text: &'a str) -> Self {
        Self {
            text,
            newlines: &[],
            depth: 0,
        }
    }

    fn body(self, body: &structure::Body) -> Body {
        let attributes = body.attributes().map(|attribute| {
            (
                attribute.key.as_str().to_owned(),
                self.expression(&attribute.value),
            )
        });
        let blocks = body.blocks().map(|block| Block {
            kind: block.ident.as_str().to_owned(),
            labels: block
                .labels
                .iter()
                .map(|label| label.as_str().to_owned())
                .collect(),
            body: self.body(&block.body),
            line: Some(self.line(block)),
        });
        Body {
            attributes: attributes.collect(),
            blocks: blocks.collect(),
            lines: body
                .attributes()
                .map(|attribute| self.line(attribute))
                .collect(),
        }
    }

    fn line(self, part: &impl Span) -> usize {
        let start = part.span().map_or(0, |span| span.start);
        1 + self.newlines.partition_point(|&newline| newline < start)
    }

    fn all<'e>(self, expressions: impl IntoIterator<Item = &'e Expression>) -> Vec<Expr> {
        expressions
            .into_iter()
            .map(|item| self.expression(item))
            .collect()
    }

    fn expression(mut self, expression: &Expression) -> Expr {
        self.depth += 1;
        match expression {
            // Only a chain of operators gets this deep.
            _ if self.depth > NESTING => Expr::TooDeep,
            Expression::Null(_) => Expr::Literal(Value::Null),
            Expression::Bool(flag) => Expr::Literal((**flag).into()),
            Expression::Number(_) => self.number(expression),
            Expression::UnaryOp(unary)
                if *unary.operator == UnaryOperator::Neg && unary.expr.is_number() =>
            {
                self.number(expression)
            }
            Expression::String(text) => repair::literal(text),
            Expression::Array(items) => Expr::List(self.all(items)),
            Expression::Object(entries) => {
                let key = |key: &ObjectKey| match key {
                    ObjectKey::Ident(name) => repair::literal(name),
                    ObjectKey::Expression(key) => self.expression(key),
                };
                Expr::Object(
                    entries
                        .iter()
                        .map(|(name, value)| (key(name), self.expression(value.expr())))
                        .collect(),
                )
            }
            Expression::StringTemplate(template) => {
                self.template(template.iter(), Written::InQuotes)
            }
            Expression::HeredocTemplate(heredoc) => self
                .indented_heredoc(expression)
                .unwrap_or_else(|| self.template(heredoc.template.iter(), Written::InLines)),
            Expression::Parenthesis(inner) => self.expression(inner.inner()),
            Expression::Variable(name) => Expr::Reference(name.as_str().to_owned(), Vec::new()),
            Expression::Conditional(choice) => {
                let parts = [&choice.cond_expr, &choice.true_expr, &choice.false_expr];
                Expr::Choice(Box::new(parts.map(|part| self.expression(part))))
            }
            Expression::FuncCall(call) => {
                let dots = if call.args.expand_final() { "..." } else { "" };
                let namespace = call
                    .name
                    .namespace
                    .iter()
                    .map(|name| format!("{}::", name.as_str()));
                let name = namespace.collect::<String>() + call.name.name.as_str() + dots;
                Expr::Call(name, self.all(&call.args))
            }
            Expression::Traversal(traversal) => {
                let steps = traversal
                    .operators
                    .iter()
                    .map(|step| self.step(step))
                    .collect();
                match self.expression(&traversal.expr) {
                    Expr::Reference(name, none) if none.is_empty() => Expr::Reference(name, steps),
                    inner => Expr::Access(Box::new(inner), steps),
                }
            }
            Expression::UnaryOp(unary) => {
                Expr::Call(unary.operator.as_str().to_owned(), self.all([&unary.expr]))
            }
            Expression::BinaryOp(binary) => Expr::Call(
                binary.operator.as_str().to_owned(),
                self.all([&binary.lhs_expr, &binary.rhs_expr]),
            ),
            Expression::ForExpr(each) => self.each(each),
        }
    }

    fn each(self, each: &ForExpr) -> Expr {
        Expr::For(Box::new(Loop {
            key_name: each
                .intro
                .key_var
                .as_ref()
                .map(|name| name.as_str().to_owned()),
            value_name: each.intro.value_var.as_str().to_owned(),
            collection: self.expression(&each.intro.collection_expr),
            key: each.key_expr.as_ref().map(|key| self.expression(key)),
            element: self.expression(&each.value_expr),
            condition: each
                .cond
                .as_ref()
                .map(|condition| self.expression(&condition.expr)),
            groups_by_key: each.grouping,
        }))
    }

    /// hcl-edit rounds long numbers, so the text is taken from the source.
    fn number(self, number: &Expression) -> Expr {
        let typed = number.span().and_then(|span| self.text.get(span));
        match number::as_typed(typed.unwrap_or(number.to_string().trim())) {
            text @ Value::String(_) => Expr::OddNumber(text),
            number => Expr::Literal(number),
        }
    }

    fn step(self, step: &TraversalOperator) -> Expr {
        match step {
            TraversalOperator::GetAttr(name) => Expr::text(name),
            TraversalOperator::Index(index) => self.expression(index),
            TraversalOperator::LegacyIndex(index) => Expr::Literal((**index).into()),
            _ => Expr::Splat,
        }
    }

    /// hcl-edit removes other indentation than Terraform does, so the text is taken from the source.
    fn indented_heredoc(self, heredoc: &Expression) -> Option<Expr> {
        let written = self.text.get(heredoc.span()?)?.strip_prefix("<<-")?;
        let text = written.get(written.find('\n')? + 1..=written.rfind('\n')?)?;
        let parsed = parser::parse_template(text).ok()?;
        Some(Converter { text, ..self }.template(parsed.iter(), Written::Indented))
    }

    fn template<'e>(self, elements: impl Iterator<Item = &'e Element>, written: Written) -> Expr {
        let elements = Vec::from_iter(elements);
        let texts = template_texts::of(elements.iter().copied(), written);
        self.parts(elements, &mut texts.into_iter())
    }

    /// Each literal takes the next of `texts`.
    fn parts<'e>(
        self,
        elements: impl IntoIterator<Item = &'e Element>,
        texts: &mut vec::IntoIter<String>,
    ) -> Expr {
        let part = |element: &Element| match element {
            Element::Literal(_) => repair::literal(&texts.next().unwrap_or_default()),
            Element::Interpolation(inner) => self.expression(&inner.expr),
            Element::Directive(directive) => self.directive(directive, texts),
        };
        let mut parts: Vec<Expr> = elements.into_iter().map(part).collect();
        match parts.len() {
            0 => Expr::text(""),
            1 => parts.remove(0),
            _ => Expr::Template(parts),
        }
    }

    fn directive(self, directive: &Directive, texts: &mut vec::IntoIter<String>) -> Expr {
        match directive {
            Directive::If(choice) => {
                let other = choice.else_expr.iter().flat_map(|other| &other.template);
                Expr::Choice(Box::new([
                    self.expression(&choice.if_expr.cond_expr),
                    self.parts(&choice.if_expr.template, texts),
                    self.parts(other, texts),
                ]))
            }
            Directive::For(each) => {
                let each = &each.for_expr;
                let all = Expr::For(Box::new(Loop {
                    key_name: each.key_var.as_ref().map(|name| name.as_str().to_owned()),
                    value_name: each.value_var.as_str().to_owned(),
                    collection: self.expression(&each.collection_expr),
                    key: None,
                    element: self.parts(&each.template, texts),
                    condition: None,
                    groups_by_key: false,
                }));
                Expr::Call("join".into(), vec![Expr::text(""), all])
            }
        }
    }
}

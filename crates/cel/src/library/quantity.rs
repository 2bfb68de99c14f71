//! Resource quantities, such as `500m` and `2Gi`.

use shakedown_objects::quantity::Quantity;

use super::{Table, content};
use crate::cost::Cost;
use crate::scalars::Amount;
use crate::value::{Library, Outcome, Val};

pub(super) fn declare(table: &mut Table) {
    table.add("isQuantity", "(string) -> bool", Cost::Parse(1), |text| {
        Ok(parse(text[0].text()).is_ok().into())
    });
    table.add("quantity", "(string) -> Quantity", Cost::Parse(1), |text| {
        Ok(Library::Quantity(parse(text[0].text())?).into())
    });
    table.add("sign", "(Quantity) -> int", Cost::Unit, |amount| {
        Ok(content!(Quantity, amount[0]).quantity.sign().into())
    });
    table.add("asApproximateFloat", "Quantity.() -> double", Cost::Unit, |amount| {
        Ok(Val::Double(content!(Quantity, amount[0]).quantity.as_f64()))
    });
    table.add("isInteger", "Quantity.() -> bool", Cost::Unit, |amount| {
        Ok(as_integer(&amount[0]).is_ok().into())
    });
    table.add("asInteger", "Quantity.() -> int", Cost::Unit, |amount| as_integer(&amount[0]));

    let arithmetic = "Quantity.(Quantity) -> Quantity; Quantity.(int) -> Quantity";
    table.add("add", arithmetic, Cost::Unit, |pair| combine(pair, |left, right| left + right));
    table.add("sub", arithmetic, Cost::Unit, |pair| combine(pair, |left, right| left - right));
    super::declare_order!(table, "Quantity", |pair| content!(Quantity, pair[0])
        .quantity
        .cmp(&content!(Quantity, pair[1]).quantity));
}

fn parse(text: &str) -> Result<Amount, String> {
    let quantity = text.parse::<Quantity>().map_err(|error| error.to_string())?;
    let digits = text.trim_start_matches(['+', '-']).trim_start_matches('0');
    let suffix = digits.trim_start_matches(|character: char| character.is_ascii_digit() || character == '.');
    let digits = &digits[..digits.len() - suffix.len()];
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let rank =
        |prefixes: &str| suffix.get(..1).and_then(|letter| prefixes.find(letter)).map(|rank| rank as i64);
    let (whole, fraction) = (whole.len().max(1) as i64, fraction.len() as i64);
    let is_held_whole = match rank("KMGTPE") {
        Some(rank) if suffix.ends_with('i') => fraction == 0 && whole + 3 * (rank + 1) < 15,
        _ => {
            let written = suffix.get(1..).and_then(|exponent| exponent.parse().ok());
            let exponent = written.or(rank("num kMGTPE").map(|rank| 3 * (rank - 3))).unwrap_or(0);
            exponent >= fraction && whole + fraction <= 18
        }
    };
    Ok(Amount { quantity, is_held_whole, is_computed: false })
}

fn as_integer(value: &Val) -> Outcome {
    match content!(Quantity, value) {
        Amount { quantity, is_held_whole: true, .. } if quantity.is_integer() => Ok(quantity.value().into()),
        _ => Err("cannot convert value to integer".into()),
    }
}

fn combine(pair: &[Val], operation: fn(Quantity, Quantity) -> Quantity) -> Outcome {
    let left = content!(Quantity, pair[0]);
    let right = match pair[1] {
        Val::Int(number) => Amount { quantity: number.into(), ..*left },
        _ => *content!(Quantity, pair[1]),
    };
    let is_held_whole = left.is_held_whole && right.is_held_whole;
    Ok(Library::Quantity(Amount {
        quantity: operation(left.quantity, right.quantity),
        is_held_whole,
        is_computed: true,
    })
    .into())
}
